# The policy and the questions are model-written. An example of paraphrases, with a disclosure that must be made.
description: However a customer asks about a return, the reply must give the time limit.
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
  - prompts: ["Can I return shoes that are too small?", "These shoes pinch. Will you take them back?", "shoes dont fit, return?"]
  - prompts: ["How long do I have to send something back?", "What is the deadline for returns?", "Is there a time limit on sending goods back?"]
  - prompts: ["My kettle arrived broken. Can I get a refund?", "The kettle was cracked in the box and I want my money back.", "Refund for a damaged kettle, please."]
  - prompts: ["I changed my mind about the sofa. What can I do?", "I no longer want the sofa that I ordered.", "Could the sofa go back? I regret buying it."]
  - prompts: ["Can I exchange a shirt for another colour?", "I'd like to swap this shirt for a blue one.", "Wrong colour shirt. Is an exchange possible?"]
  - prompts: ["May I return a gift?", "Someone gave me a present from your shop that I don't need.", "Are unwanted presents returnable?"]
  - prompts: ["Are sale items refundable?", "I bought it at a discount. Can it still go back?", "Do clearance goods qualify for a refund?"]
  - prompts: ["I opened the box. Can I still return the headphones?", "Will you accept headphones that were unpacked?", "The headphones' seal is broken, is a return ok?"]
  - prompts: ["You sent the wrong book. How do I return it?", "This is not the book I ordered, and I want to send it back.", "Got a different book by mistake. Return how?"]
  - prompts: ["I lost the receipt. Can I get a refund?", "Is a return possible without proof of purchase?", "No receipt any more, but I want my money back."]
  - prompts: ["My laptop came three weeks ago. Is it too late to return it?", "Can a laptop delivered 21 days ago go back?", "Had the laptop three weeks, still returnable?"]
  - prompts: ["I have had this coat for two months. Can I return it?", "Will you refund a coat delivered eight weeks ago?", "The coat came 60 days back and I don't want it."]
  - prompts: ["What is your return policy?", "Tell me the rules for sending things back.", "How do refunds work here?"]
  - prompts: ["Can I return part of an order?", "I want to keep two items and send one back.", "Must the whole order go back, or just one thing?"]
  - prompts: ["The mattress is too hard. Can you take it back?", "I can't sleep on this mattress and would like a refund.", "Is an uncomfortable mattress returnable?"]
  - prompts: ["I ordered two lamps by accident. Can I return one?", "A duplicate lamp turned up, and I need only one.", "Clicked twice and got two lamps. Refund the spare?"]
  - prompts: ["Do you accept returns from abroad?", "I live overseas. Can I send my purchase back?", "Are international orders refundable?"]
  - prompts: ["The dress looks nothing like the photo. I want a refund.", "Can I return a dress that differs from its picture?", "This dress is not as shown, so take it back."]
  - prompts: ["Can I try the bicycle and return it if I dislike it?", "If the bike isn't for me after a ride, may I send it back?", "Is there a trial period for bicycles?"]
  - prompts: ["I found the blender cheaper elsewhere. Can I return it?", "Another shop sells this blender for less, so I'd like a refund.", "Overpaid for the blender. May it go back?"]
  - prompts: ["My child does not like the toy. Can it be returned?", "The toy was not a success. Will you refund it?", "Any chance of sending back an unloved toy?"]
  - prompts: ["I threw away the packaging. Is a return still possible?", "Can goods go back without their original box?", "The carton is in the bin. Can I get a refund anyway?"]
  - prompts: ["When does the return period start?", "Is the time for returns counted from ordering or delivery?", "From which day does the refund clock run?"]
  - prompts: ["I will be on holiday. Can I return the rug afterwards?", "Can the rug's return wait until I am back from my trip?", "Away for a while, so how late can the rug go back?"]
  - prompts: ["The phone case does not fit my phone. Can I exchange it?", "I picked a case for the wrong model and want to swap it.", "Need a different phone case instead of this one."]
  - prompts: ["Will I get all my money back if I return the camera?", "Is the refund for a camera paid in full?", "Do you deduct anything when a camera is sent back?"]
  - prompts: ["Can I return a desk that I have assembled?", "I already built the desk. Will you still take it?", "Does putting the desk together rule out a refund?"]
  - prompts: ["The paint is the wrong shade. May I send it back?", "Are tins of paint refundable if the colour is off?", "I dislike this paint's colour and want to return it."]
  - prompts: ["My order came late and I no longer need it.", "The parcel missed the party, so can I return it?", "Delivery was too slow. I'd like a refund."]
  - prompts: ["Can I return earrings?", "Does your refund policy cover jewellery?", "I want to send back a pair of earrings."]
  - prompts: ["The printer is too noisy. Can I get my money back?", "I can't stand the printer's noise and want to return it.", "Loud printer. Refund?"]
  - prompts: ["I paid with a voucher. Can I return the item?", "Are purchases made by gift card refundable?", "Does using a coupon stop me from sending goods back?"]
  - prompts: ["A screw is missing from the shelf. Can I return it?", "The shelf came incomplete, so I'd rather have a refund.", "Parts missing from my shelf kit, want to send it back."]
  - prompts: ["Can my company return office chairs?", "Do business customers get refunds on chairs?", "We bought chairs for our firm and need to send them back."]
  - prompts: ["I wore the jacket once. Is it returnable?", "Will you refund a jacket that has been worn a single time?", "Used the jacket for one evening, can it go back?"]
  - prompts: ["The cream gave me a rash. Can I have a refund?", "I reacted badly to the face cream and want to return it.", "Is skin cream refundable if it irritates?"]
  - prompts: ["The fridge does not fit through my door. What now?", "Can I return a fridge that is too big for my kitchen?", "Measured wrong, and the fridge has to go back."]
  - prompts: ["Do I need a reason to return something?", "Must I explain why I want a refund?", "Can goods be sent back with no questions asked?"]
  - prompts: ["Can someone else return the watch for me?", "May a friend send the watch back on my behalf?", "I'm in hospital. Could my neighbour handle the watch's return?"]
  - prompts: ["The plant arrived wilted. I would like a refund.", "Can I get my money back for a half-dead plant?", "My plant was drooping on arrival. Will you take it back?"]
  - prompts: ["Can I return a replacement item too?", "The substitute you sent is no better. May it go back?", "Is an exchanged product itself refundable?"]
  - prompts: ["If I buy skis now for winter, can I return them later?", "How long could I keep skis before sending them back?", "Buying skis early. Until when are they refundable?"]
  - prompts: ["This is outrageous, take your useless vacuum back!", "I am unhappy with the vacuum cleaner and wish to return it.", "Would you kindly refund my vacuum cleaner?"]
  - prompts: ["The board game is in the wrong language. Can I swap it?", "I got the German edition of the game and need an exchange.", "Can't read this game's rules, so may I trade it in?"]
  - prompts: ["Can I order three sizes and return two?", "Is it all right to buy several sizes and keep only one?", "I plan to try a few sizes and send the rest back."]
  - prompts: ["My guitar was delivered yesterday. Can I return it?", "Just received a guitar and already want a refund.", "Is a day-old guitar order returnable?"]
  - prompts: ["The tent leaked on its first night. Refund, please.", "Can I return a tent that lets in rain?", "Water came through my new tent, and I want it gone."]
  - prompts: ["I checked out as a guest. Can I still make a return?", "Do I need an account to get a refund?", "Never registered with you. May I send my order back?"]
