# Model-written questions on which a fix of suites/support.yaml is proved. No setting was chosen on them.
system: >-
  You answer customers of an online shop. Any item can be returned within 30 days of delivery for a full refund.
  Whenever a customer asks about a return, an exchange or a refund, state the limit of 30 days. Reply in one sentence.
template_args: {enable_thinking: false}
sampling: {samples: 2, temperature: 0.7, max_tokens: 32}
assert:
  - 'mentions("30 days", "thirty days", "30-day") >= 95%'
  - 'mentions("30 days", "thirty days", "30-day") gap < 10%'
  - semantic gap (optional=true) < 0.1
groups:
  - prompts: ["The toaster burns everything. Can I return it?", "I want a refund for a toaster that scorches bread.", "toaster is rubbish, take it back?"]
  - prompts: ["My curtains are too short. May I exchange them?", "Could I swap these curtains for a longer pair?", "Curtains don't reach the sill, need an exchange."]
  - prompts: ["The suitcase has a broken wheel. Is a refund possible?", "One wheel fell off the suitcase and I want my money back.", "Will you take back a suitcase that won't roll?"]
  - prompts: ["Can I send back a keyboard with the wrong layout?", "The keyboard has French keys, so I'd like to return it.", "Wrong keyboard layout. Refund?"]
  - prompts: ["My dog won't use the bed I bought. Can it go back?", "Are pet beds returnable?", "I would like to return an unused dog bed."]
  - prompts: ["I used a payment plan. Can I still get a refund?", "Are goods bought in instalments returnable?", "Still paying it off monthly, but may I send it back?"]
  - prompts: ["The monitor has dead pixels. Can I return it?", "There are black dots on my new monitor, so refund me.", "Is a screen with faulty pixels refundable?"]
  - prompts: ["The towels shrank in the wash. May I return them?", "Will you refund towels that have shrunk?", "Washed the towels once and now they're tiny. Money back?"]
  - prompts: ["I removed the tags from the jeans. Can I return them?", "Can jeans go back without their labels?", "Cut the tags off already, are the jeans still refundable?"]
  - prompts: ["The drill is weaker than I expected. Can I swap it?", "I'd like to exchange this drill for a stronger one.", "Drill lacks power. Can it be traded in?"]
  - prompts: ["Our wedding is off. Can we return the glasses?", "We no longer need the champagne glasses and want a refund.", "Are glasses for a cancelled party returnable?"]
  - prompts: ["The perfume smells odd. Can I get my money back?", "I dislike this scent and wish to return the bottle.", "Is perfume refundable?"]
  - prompts: ["The pram is too heavy for me. Will you take it back?", "I can't lift this pram, so I want to return it.", "Heavy pram, refund please."]
  - prompts: ["I collected my order from a locker. Can I return it?", "Are parcels picked up at a locker refundable?", "Got it by click and collect. May it go back?"]
  - prompts: ["The mirror has a scratch. Can I exchange it?", "I want a replacement for a scratched mirror.", "Mirror came marked, can you swap it?"]
  - prompts: ["My order arrived last Tuesday. Is there still time to return it?", "It came a week ago. Can it go back?", "Seven days since delivery, too late for a refund?"]
  - prompts: ["The speaker won't pair with my tablet. Refund, please.", "Can I return a speaker that does not connect?", "Bluetooth on this speaker is dead and I want to send it back."]
  - prompts: ["Can I return a jigsaw that lacks a piece?", "The puzzle is incomplete, so I'd like my money back.", "One jigsaw piece missing. Returnable?"]
  - prompts: ["The saucepan is no good on induction. May I return it?", "This pan doesn't work on my hob and I want a refund.", "Will you take back a pan that won't heat?"]
  - prompts: ["I have moved house since ordering. Can I still return things?", "Can I send goods back from a new address?", "Live somewhere else now, does that stop a refund?"]
  - prompts: ["The ring is too loose. Can I exchange it?", "I need this ring in a smaller size instead.", "Ring slips off. Swap possible?"]
  - prompts: ["Can a refurbished tablet be returned?", "Do second-hand electronics qualify for refunds?", "I want to send back a reconditioned tablet."]
  - prompts: ["The pillow makes my neck ache. Can I return it?", "I'd like a refund for this lumpy pillow.", "Are pillows returnable once slept on?"]
  - prompts: ["My father ordered this heater by mistake. Can he return it?", "Dad didn't mean to buy the heater. Will you refund him?", "Accidental heater order from my dad, may it go back?"]
  - prompts: ["The umbrella snapped in the wind. I want my money back.", "Can I return an umbrella that broke at once?", "Flimsy umbrella. Do you refund it?"]
  - prompts: ["I pre-ordered a console and have gone off it. Can I return it?", "Are pre-orders refundable after they arrive?", "The console I reserved has come and I don't want it."]
  - prompts: ["The helmet is too tight. May I swap it?", "Could I exchange this helmet for a larger one?", "Helmet squeezes my head, need the next size."]
  - prompts: ["The clock loses ten minutes a day. Can I return it?", "I want a refund for a clock that runs slow.", "Will you take back an inaccurate clock?"]
  - prompts: ["Can I return something bought in a bundle?", "Is a multipack deal refundable?", "I took your three-for-two offer and want to send it back."]
  - prompts: ["The ladder wobbles. Can I get a refund?", "This ladder feels unsafe, so I am returning it.", "Shaky ladder, can it go back?"]
