"""Driving a page of JupyterLab."""

import secrets
from contextlib import contextmanager

NASTY = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>&amp;\"$x$"
WAIT_BUTTON = """import os, time
from sagelib.views.widgets.elements import button
def wait():
    while os.path.exists("waiting"): time.sleep(0.05)
button("Wait", wait)"""


def run_all(page):
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")


def assert_fits_the_screen(page):
    tool, room = page.locator(".sage-tool").first, page.locator(".jp-WindowedPanel-outer").bounding_box()
    assert tool.bounding_box()["height"] <= room["height"]
    assert tool.evaluate("e => e.scrollWidth <= e.clientWidth")


def keep_the_kernel_busy(page, folder):
    """Until the file that is returned exists."""
    flag = folder / secrets.token_hex()
    code = f"import os, time\nwhile not os.path.exists({flag.name!r}): time.sleep(0.05)"
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    page.evaluate(f"code => void {kernel}.requestExecute({{code}})", code)
    return flag


@contextmanager
def widgets_waiting(page, folder):
    """What the user does in here reaches the widgets afterwards. The notebook needs the cell `WAIT_BUTTON`.

    A running cell would not do, as a kernel may serve widgets in another thread.
    """
    (folder / "waiting").touch()
    try:
        page.get_by_role("button", name="Wait", exact=True).dispatch_event("click")
        yield
    finally:
        (folder / "waiting").unlink()
