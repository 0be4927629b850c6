"""What tokens cost, by the price list that comes with LiteLLM."""

from collections.abc import Iterable

import litellm

from reconciler.runtime.agents.report import TokenCount


def cost_of(tokens: Iterable[TokenCount]) -> float | None:
    """In US dollars. None if the price of any of the models is unknown."""
    total = 0.0
    for count in tokens:
        # For a model that is not listed, LiteLLM would guess, or ask its provider.
        name = count.model.partition("/")[2]
        if count.model not in litellm.model_cost and name not in litellm.model_cost:
            return None
        try:
            cost = sum(litellm.cost_per_token(count.model, count.input, count.output))
        except Exception:  # it is listed for another provider; LiteLLM raises a plain Exception
            return None
        if not cost:  # the list has 0 for a price that it lacks, and a reply for uncounted tokens
            return None
        total += cost
    return total
