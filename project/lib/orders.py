"""A stand-in for the shop's order system."""

_ORDERS = {
    "A-1001": {"status": "shipped", "country": "FR", "titles": ["Middlemarch", "Moby-Dick"]},
    "A-1002": {"status": "packing", "country": "BR", "titles": ["Dom Casmurro"]},
}


def look_up(number: str) -> dict | None:
    return _ORDERS.get(number.strip().upper())
