"""`ciaogiro bots`."""

from ._common import AsJson, print_json, print_table


def list_bots(as_json: AsJson = False) -> None:
    """List the shipped bots.

    Example: ciaogiro bots --json
    """
    from ..bots._loading import shipped_bots

    rows = shipped_bots()
    if as_json:
        print_json(rows)
        return
    print_table(list(rows[0]), [["any" if v is None else v for v in r.values()] for r in rows])
