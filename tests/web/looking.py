"""Ways to use the page that the Council and Plans tests share."""

PHONE = {"width": 360, "height": 740}


def visit(page, server, route):
    page.goto(server.url)
    page.wait_for_url("**/#/ask")
    page.goto(f"{server.origin}/#/{route}")


def press(page, name):
    """By keyboard."""
    page.get_by_role("button", name=name, exact=True).press("Enter")


def fits_a_phone(page):
    before = page.viewport_size
    page.set_viewport_size(PHONE)
    width = page.locator("#view").evaluate("view => view.scrollWidth")
    page.set_viewport_size(before)
    return width <= PHONE["width"]
