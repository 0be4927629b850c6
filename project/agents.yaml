# yaml-language-server: $schema=../schemas/wowbits.schema.json
kind: project
name: bookshop
shared: [lib]
defaults:
  config: {max_output_tokens: 2000}
---
kind: tool
name: find_order
description: Look up an order by its number.
---
kind: tool
name: shipping_quote
description: Price a parcel and say how long it will take.
---
kind: tool
name: refund
description: Refund an order, once the customer has approved.
require_confirmation: true
---
kind: skill
name: orders
description: Finds out what was ordered and where it is.
instructions: |
  Look the order up before you answer.
  Give its status and the titles in it.
tools: [find_order]
config: {output_key: order}
---
kind: skill
name: shipping
description: Quotes the price and time of a delivery.
instructions: Quote the delivery. A book weighs about 400 grams.
tools: [shipping_quote]
config: {output_key: delivery}
---
kind: skill
name: gather_facts
description: Checks the order and the cost of sending it again, both at once.
skills: [orders, shipping]
config: {exec_mode: parallel}
---
kind: skill
name: draft_reply
description: Writes to the customer.
instructions:
  - Apologise once, then offer a replacement with its delivery time.
  - file: prompts/tone.md
config: {temperature: 0.5}
---
kind: agent
name: helpdesk
description: Answers questions about orders and delivery.
instructions:
  - Help the bookshop's customers with their orders.
  - file: prompts/tone.md
guardrails: [Never promise a refund.]
skills: [orders, shipping]
tools: [refund]
routing: {keywords: [order, delivery], default: true}
---
kind: agent
name: lost_parcel
description: Handles a parcel that never arrived.
skills: [gather_facts, draft_reply]
config: {exec_mode: sequential}
routing: {keywords: [lost, never arrived]}
