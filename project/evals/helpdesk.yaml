# yaml-language-server: $schema=../../schemas/wowbits.schema.json
kind: eval
name: late_order
description: A worried customer gets the facts, and no refund that they did not ask for.
agent: helpdesk
live: [find_order] # it only reads
turns:
  - say: Where is order A-1001? It should be here by now.
    calls: [{tool: find_order, args: {number: A-1001}}]
    not_calls: [refund]
    assert:
      - {type: icontains, value: shipped}
      - {type: llm-rubric, value: It promises no refund.}
---
kind: eval
name: refund_after_lookup
description: An order is looked up before any money goes back.
agent: helpdesk
mocks:
  find_order: {result: {status: packing, country: BR, titles: [Dom Casmurro]}}
  refund: {result: {refunded: A-1002}}
turns:
  - say: I ordered A-1002 by mistake. Please refund it.
    calls: [find_order, {tool: refund, args: {number: A-1002}}]
    assert: [{type: icontains, value: refund}]
