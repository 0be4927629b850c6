# yaml-language-server: $schema=../../schemas/wowbits.schema.json
kind: eval
name: replacement_offered
description: The offer of a replacement has the delivery time that was really quoted.
agent: lost_parcel
mocks:
  find_order: {result: {status: shipped, country: FR, titles: [Middlemarch, Moby-Dick]}}
  shipping_quote: {result: {euros: 9.5, days: 4}}
turns:
  - say: Order A-1001, two books to France, never arrived.
    calls: [shipping_quote]
    assert:
      - {type: regex, value: '(?i)\b(4|four)\b.*\bdays'}
      - {type: not-icontains, value: refund}
