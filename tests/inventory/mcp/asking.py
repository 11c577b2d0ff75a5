"""Calls that must succeed, and their results."""


def applied(host, tool, **arguments):
    result = host.apply(tool, **arguments)
    assert not result.is_error, result.text
    assert result.data["status"] == "applied"
    return result.data["result"]


def previewed(host, tool="update_inventory", **arguments):
    result = host.call(tool, **arguments)
    assert not result.is_error, result.text
    return result.data["result"]


def report(host, kind, **arguments):
    result = host.call("stock_report", kind=kind, **arguments)
    assert not result.is_error, result.text
    return result.data
