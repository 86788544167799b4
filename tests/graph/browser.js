// Checks that run inside a page. The result is left on the root element for `--dump-dom`.

/** @param {() => void} check */
function report(check) {
  try {
    check();
    document.documentElement.dataset.result = "passed";
  } catch (error) {
    document.documentElement.dataset.result = String(error);
  }
}

/** @param {boolean} holds @param {string} claim */
function expect(holds, claim) {
  if (!holds) throw new Error(`not so: ${claim}`);
}

function usePage() {
  /** @type {(selector: string) => any} */
  const find = (selector) => document.querySelector(selector);
  const { path, edges, nodes, cycle_start: cycleStart } = JSON.parse(find("#graph").textContent);
  const current = () => Number(find(".state.current").dataset.state);
  const startBox = () => find(".state").getBoundingClientRect();
  const svg = find("main svg");
  expect(current() === 0 && find("#previous").disabled, "the page opens at the start");

  const width = startBox().width;
  svg.dispatchEvent(new WheelEvent("wheel", { deltaY: -200, clientX: 300, clientY: 300 }));
  expect(startBox().width > width * 1.2, "the wheel zooms in");
  const left = startBox().left;
  svg.dispatchEvent(new PointerEvent("pointermove", { buttons: 1, movementX: 40 }));
  expect(Math.abs(startBox().left - left - 40) < 1, "a drag pans");
  find("#fit").click();
  expect(Math.abs(startBox().width - width) < 1, "Fit undoes the zoom");

  for (const move of [...path, path[cycleStart]]) {
    find("#next").click();
    expect(current() === edges[move].to, "Next follows the run, and goes round the cycle again");
  }
  expect(find("#captions").textContent.includes("starvation"), "the kind of state is named");
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true }));
  expect(current() === edges[path[cycleStart]].from, "the left arrow steps back");

  find("#restart").click();
  const branch = edges.find((edge) => edge.from === 0 && edge.role === "not-taken");
  [...find("#moves").children].find((button) => button.textContent === branch.text).click();
  expect(current() === branch.to && find("#next").disabled, "picking a move leaves the run");
  find("#undo").click();
  expect(current() === 0, "Undo returns");

  const box = find("[data-state='2']").getBoundingClientRect();
  const hit = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
  hit.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true }));
  hit.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  expect(find("#table").textContent === nodes[2].details.join("\n"), "a click shows the table");
  expect(performance.getEntriesByType("resource").length === 0, "nothing else is loaded");
}

function measureLabels() {
  /** Line boxes are taller than their letters. @type {(a: DOMRect, b: DOMRect) => boolean} */
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")];
    const boxes = texts.map((text) => text.getBoundingClientRect());
    expect(boxes.length > 20, "the picture has labels");
    boxes.forEach((box, index) => {
      const name = texts[index].textContent;
      const home = texts[index].closest(".state")?.children[1].getBoundingClientRect() ?? frame;
      const across = home.left <= box.left && box.right <= home.right;
      expect(across && home.top <= box.top && box.bottom <= home.bottom, `${name} fits`);
      const other = boxes.findIndex((it, at) => at < index && meet(it, box));
      expect(other < 0, `${name} is clear of ${texts[other]?.textContent}`);
    });
  }
}
