"""The speed of each library call at each depth."""

from product import library_rates, row, table

DEPTHS = [1, 16, 64, 256]


def main() -> None:
    rates: dict[tuple[str, str, int], list[str]] = {}
    for rate in library_rates(*DEPTHS):
        key = (f"`{rate['call']}`", rate["source"], rate["points"])
        rates.setdefault(key, []).append(f"{1e9 / rate['per_second']:,.1f}")
    table("Nanoseconds a point, by places", ["call", "model of", "points", *DEPTHS])
    for key, cells in sorted(rates.items()):
        row([*key, *cells])


if __name__ == "__main__":
    main()
