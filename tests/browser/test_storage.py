"""What a view does when its storage fails or its metadata is wrong."""

from playwright.sync_api import expect

from tests.support.files import frames
from tests.support.servers import Web, serving
from tests.support.tfds import saved, tfds_files


def test_a_failed_scan_can_be_tried_again(lab):
    with serving(Web()) as web:
        web.files["data"] = frames([{"n": 1, "blob": bytes(range(256)) * 400}]) * 200
        lab.execute(f"view = TFRView('{web.url}/data')")
        web.lasting_fault = 403
        lab.run("view")
        banner = lab.views.first.locator(".banner", has_text="The scan has stopped")
        expect(banner).to_contain_text("403")
        web.lasting_fault = None
        banner.get_by_role("button", name="Try again").click()
        expect(lab.views.first.locator(".coverage")).to_have_text("200 records")
        expect(banner).to_have_count(0)


def test_rows_are_renumbered_when_a_shard_disagrees(lab, tmp_path):
    lengths = [100] * 5 + [40] + [100] * 6
    saved(tmp_path, tfds_files(lengths, [100] * 12))
    lab.execute(f"""
        from unittest import mock
        with mock.patch("tfrwidget._widget.state.unasked_budget", lambda records: 1):
            view = TFRView({str(tmp_path)!r}, selected=1000)
    """)
    lab.run("view")
    view = lab.views.first
    row = view.get_by_role("row").filter(has=lab.page.get_by_role("rowheader", name="1,000"))
    expect(row.get_by_role("gridcell").first).to_have_text("940")
    view.get_by_role("button", name="Scan all").click()
    expect(view.locator(".coverage")).to_have_text("1,140 records")
    expect(view.get_by_label("Selected record")).to_contain_text("Record 940")
    expect(row.get_by_role("gridcell").first).to_have_text("1000")
