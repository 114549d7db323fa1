import shic


def often_undefined(region):
    return float("nan") if len(region.positions) % 2 else region.minor_counts.mean()


@shic.hookimpl
def shic_statistics():
    yield shic.Statistic(
        name="oftenUndefined", description="NaN by parity", compute=often_undefined
    )
