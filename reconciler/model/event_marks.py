"""The keys that we put in the `custom_metadata` of stored events. They must never change."""

# The first two hold the id of a node's row, so that a rename changes nothing.
AUTHOR = "wowbits_author"  # on all that a model wrote
SPEAKER = "wowbits_speaker"  # on what was spoken to the user
HELD = "wowbits_held"  # for each call that needs approval, its id and the digest of its tool
SKILL_CALLS = "wowbits_skill_calls"  # the ids of the calls that run a skill
ASKS = "wowbits_asks"  # on a request for approval
OUTCOME = "wowbits_outcome"  # on a result: its `CallResult.status`
SAVED = "wowbits_saved"  # on a skill's result: the `output_key` values that it produced
ORDER = "wowbits_order"  # beside `HELD`: the digest of the agent's sequential and parallel nodes
TEMP_STATE = "wowbits_temp_state"  # the `temp:` keys of the state when the turn paused
LEFT_OUT = "wowbits_turns_left_out"  # on a reply: how many earlier turns its model was not sent
