# yaml-language-server: $schema=../.wowbits/schemas/wowbits.schema.json
kind: tool
name: days_between
description: Count the days from one date to another.
---
kind: skill
name: calendar
description: Answers questions about dates.
instructions: Use your tool to count days. Never count them yourself.
tools: [days_between]
---
kind: agent
name: my_agent
description: Helps with planning.
instructions: |
  Help the user plan their time.
  Keep your answers short.
skills: [calendar]
routing: {default: true}
config: {model: openai/gpt-4.1}
