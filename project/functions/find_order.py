ORDERS = {
    "A-1001": {"status": "shipped", "country": "FR", "titles": ["Middlemarch", "Moby-Dick"]},
    "A-1002": {"status": "packing", "country": "BR", "titles": ["Dom Casmurro"]},
}


def find_order(number: str) -> dict:
    """Look up an order.

    Args:
        number: The order number, such as A-1001.
    """
    return ORDERS.get(number.strip().upper(), {"error": f"There is no order {number}."})
