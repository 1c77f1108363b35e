"""The HTML picture, used in Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1200,800"),
]
# How many pixels of the canvas have this colour, and their middle, once it is painted.
FIND_COLOUR = """
const [colour, done] = arguments, view = document.getElementById("view");
requestAnimationFrame(() => requestAnimationFrame(() => {
  const data = view.getContext("2d").getImageData(0, 0, view.width, view.height).data;
  let count = 0, x = 0, y = 0;
  for (let i = 0; i < data.length; i += 4) {
    if (data[i + 3] < 255 || (data[i] << 16 | data[i + 1] << 8 | data[i + 2]) !== colour) continue;
    count++, x += (i / 4) % view.width, y += Math.floor(i / 4 / view.width);
  }
  done([count, x / count - view.width / 2, y / count - view.height / 2]);
}));
"""


@pytest.fixture(scope="module")
def chromium():
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (browser and driver):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * as_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        opened.set_network_conditions(offline=True, latency=0, throughput=0)
        yield opened


@pytest.fixture
def show(chromium, tmp_path):
    def show(page):
        (file := tmp_path / "page.html").write_text(page, "utf-8")
        chromium.get(file.as_uri())
        return lambda selector: chromium.find_element(By.CSS_SELECTOR, selector)

    yield show
    assert chromium.get_log("browser") == []  # no error, and nothing asked of the network


def seen(chromium, dot):
    return chromium.execute_async_script(FIND_COLOUR, int(dot.fill[0].colour[1:], 16))


def test_hover_zoom_drag_and_legend(chromium, show, towns):
    picture = towns.draw(color="name", outline="truth", position="long,lat")
    a, b, *_ = picture.scene.dots
    for dot in picture.scene.dots:
        dot.ring = []  # they share the colours that are looked for
    find = show(picture.html())
    view = find("#view")
    _, x, y = seen(chromium, b)
    ActionChains(chromium, 0).move_to_element_with_offset(view, round(x), round(y)).perform()
    assert find("#tip").text == "B\nname: B\ntruth: x\n2 neighbours"

    apart = x - seen(chromium, a)[1]
    origin = ScrollOrigin.from_element(view, round(seen(chromium, a)[1]), round(y))
    ActionChains(chromium, 0).scroll_from_origin(origin, 0, -200).perform()
    assert seen(chromium, b)[1] - seen(chromium, a)[1] > 1.3 * apart
    find("#fit").click()
    assert seen(chromium, b)[1] == pytest.approx(x, abs=1)
    ActionChains(chromium, 0).drag_and_drop_by_offset(view, 40, 0).perform()
    assert seen(chromium, b)[1] == pytest.approx(x + 40, abs=1)

    find("#legend button").click()
    assert seen(chromium, a)[0] > 100 and seen(chromium, b)[0] == 0
    assert "1 node (F)" in find("#notes").text


def test_search_finds_awkward_names_as_text(chromium, show, db, awkward):
    db.run("UNWIND $names AS name CREATE ({name: name})", names=[*awkward, "Zürich"])
    find = show(db.draw(color="name", title=awkward[1]).html())
    for typed, name in [*((name.upper(), name) for name in awkward), ("zur", "Zürich")]:
        find("#search").clear()
        find("#search").send_keys(typed[:9], Keys.ENTER)
        assert find("#matches").text == f"1 match\n{name}"
        assert find("#tip").text.splitlines()[0] == name
    assert chromium.title == find("h1").text == awkward[1]
    assert not chromium.find_elements(By.TAG_NAME, "img")


def test_it_works_in_a_notebook_frame(chromium, show, towns):
    find = show(towns.draw(color="community")._repr_html_())
    chromium.switch_to.frame(find("iframe"))
    assert find("#legend").text.split("\n") == ["community", "0", "3 nodes", "1", "3 nodes"]
