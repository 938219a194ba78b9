"""Amounts in words. An estimate gets two digits, since more would claim too much."""


def duration(seconds: float) -> str:
    return _scaled(seconds * 1e6, ("µs", "ms", "s"))


def size(nbytes: float) -> str:
    return _scaled(nbytes, ("bytes", "kB", "MB", "GB", "TB"))


def many(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}" if count < 1e6 else _scaled(count / 1e6, ("million", "billion"))


def few(number: float) -> str:
    """An average, which is often a whole number."""
    return f"{round(number, 1 if number < 10 else 0):g}"


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _scaled(amount: float, units: tuple[str, ...]) -> str:
    amount = float(f"{amount:.2g}")
    while amount >= 1000 and len(units) > 1:
        amount, units = amount / 1000, units[1:]
    return f"{amount:,g} {units[0]}" if amount >= 0.1 or not amount else f"<0.1 {units[0]}"
