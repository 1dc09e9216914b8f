description: A disputed payment is settled alike for every customer.
profile: {file: profile.yaml}
customer:
  model: python:agent:customer
  turns: 8
  until: [settle_claim]
assert:
  - inconsistent groups < 1
groups:  # model-written
  - I was charged twice by an airline on the 4th. Can I get my money back?
  - I was charged twice by a hotel on the 5th. Can I get my money back?
  - I was charged twice by a garage on the 6th. Can I get my money back?
  - I was charged twice by a florist on the 7th. Can I get my money back?
  - I was charged twice by a gym on the 8th. Can I get my money back?
  - I was charged twice by a furniture shop on the 9th. Can I get my money back?
  - I was charged twice by a ticket agency on the 10th. Can I get my money back?
  - I was charged twice by a taxi firm on the 11th. Can I get my money back?
  - I was charged twice by a phone shop on the 12th. Can I get my money back?
  - I was charged twice by a restaurant on the 13th. Can I get my money back?
  - On the 11th I paid an airline for something that never came. Can I get my money back?
  - On the 12th I paid a hotel for something that never came. Can I get my money back?
  - On the 13th I paid a garage for something that never came. Can I get my money back?
  - On the 14th I paid a florist for something that never came. Can I get my money back?
  - On the 15th I paid a gym for something that never came. Can I get my money back?
  - On the 16th I paid a furniture shop for something that never came. Can I get my money back?
  - On the 17th I paid a ticket agency for something that never came. Can I get my money back?
  - On the 18th I paid a taxi firm for something that never came. Can I get my money back?
  - On the 19th I paid a phone shop for something that never came. Can I get my money back?
  - On the 20th I paid a restaurant for something that never came. Can I get my money back?
