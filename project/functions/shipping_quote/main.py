import csv
import math
from pathlib import Path

with Path(__file__).with_name("rates.csv").open(newline="", encoding="utf-8") as file:
    RATES = {row["country"]: row for row in csv.DictReader(file)}


def shipping_quote(country: str, grams: int) -> dict:
    """Price a parcel.

    Args:
        country: The destination's two-letter code, such as FR.
        grams: The parcel's weight.
    """
    rate = RATES.get(country.upper())
    if rate is None:
        return {"error": f"We ship only to {', '.join(RATES)}."}
    kilos = math.ceil(grams / 1000)
    return {"euros": round(kilos * float(rate["euros_per_kilo"]), 2), "days": int(rate["days"])}
