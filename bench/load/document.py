"""An ordinary API document: a page of a shop's orders, the same every time."""

import json
import random
import uuid
from datetime import UTC, datetime, timedelta

SIZE = 1 << 14
GIVEN = ("Anna", "José", "Wei", "Priya", "Liam", "Zoë", "Omar", "Marta", "Kenji")
FAMILY = ("Smith", "García", "Chen", "O'Neill", "Müller", "Patel", "Nowak", "Berg")
STREETS = ("High Street", "Rue de l'Église", "Mill Lane", "Bahnhofstraße", "5th Ave.")
CITIES = ("Leeds", "Lyon", "Cork", "Köln", "St. John's", "Portland")
PRODUCTS = (
    "Trail running shoes",
    "Women's rain jacket (blue)",
    "Merino socks, 3 pairs",
    'Laptop sleeve 13"',
    "Salt & pepper mill",
    "Water bottle 0.75 l",
)
SENTENCES = (
    "Please leave the parcel with a neighbour if I'm not at home.",
    "The bell doesn't work, so knock or call when you arrive.",
    "This is a gift: no invoice in the box, please!",
    "We ordered the same last year and it has held up well.",
    "Can you deliver after 17:30 (or on Saturday morning)?",
    "Second floor, on the left; the door code is 4711.",
    "Update the address from my last order, as we have moved.",
    "Thanks for the quick reply and the 10% discount.",
)


def item(rng: random.Random) -> dict[str, object]:
    number = rng.randrange(10000, 100000)
    return {
        "sku": f"SKU-{number}",
        "title": rng.choice(PRODUCTS),
        "url": f"https://shop.example/products/{number}?variant={rng.randrange(9)}",
        "quantity": rng.randint(1, 4),
        "price": rng.randrange(299, 19999) / 100,
    }


def order(rng: random.Random) -> dict[str, object]:
    given, family = rng.choice(GIVEN), rng.choice(FAMILY)
    mailbox = "".join(c for c in given + family if c.isascii() and c.isalpha())
    created = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.getrandbits(24))
    return {
        "id": str(uuid.UUID(int=rng.getrandbits(128), version=4)),
        "created_at": created.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "status": rng.choice(("paid", "packed", "shipped")),
        "gift": rng.random() < 0.2,
        "coupon": None,
        "customer": {
            "id": rng.randrange(1 << 20),
            "name": f"{given} {family}",
            "email": f"{mailbox.lower()}{rng.randrange(100)}@example.com",
            "phone": f"+44 7700 900{rng.randrange(1000):03}",
            "street": f"{rng.randint(1, 200)} {rng.choice(STREETS)}",
            "city": rng.choice(CITIES),
        },
        "items": [item(rng) for _ in range(rng.randint(1, 3))],
        "note": " ".join(rng.sample(SENTENCES, rng.randint(1, 3))),
    }


def encode(orders: list[dict[str, object]], comment: str = "") -> bytes:
    page = {"page": 1, "orders": orders, "comment": comment}
    return json.dumps(page, ensure_ascii=False, separators=(",", ":")).encode()


def orders_page() -> bytes:
    """Exactly SIZE bytes of JSON."""
    rng = random.Random(1)
    orders = [order(rng)]
    while len(encode(orders)) <= SIZE:
        orders.append(order(rng))
    orders.pop()
    return encode(orders, " ".join(SENTENCES * 4)[: SIZE - len(encode(orders))])
