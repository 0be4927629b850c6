from lib.orders import look_up


def refund(number: str, tool_context) -> dict:
    """Refund an order.

    Args:
        number: The order number, such as A-1001.
    """
    if look_up(number) is None:
        return {"error": f"There is no order {number}."}
    return {"refunded": number, "customer": tool_context.user_id}
