from lib.orders import look_up


def find_order(number: str) -> dict:
    """Look up an order.

    Args:
        number: The order number, such as A-1001.
    """
    return look_up(number) or {"error": f"There is no order {number}."}
