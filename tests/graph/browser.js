// What the tests ask of a page. Only functions are declared, so that no name clashes with its own.

function find(selector) {
  const found = document.querySelector(selector);
  if (found === null) throw new Error(`there is no ${selector}`);
  return found;
}

function boxOf(selector) {
  return find(selector).getBoundingClientRect();
}

function middleOf(selector) {
  const box = boxOf(selector);
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
}

function visibleText(selector) {
  return find(selector).checkVisibility() ? find(selector).innerText : "";
}

/** Whether all of an element is inside `frame`, without scrolling. */
function isInSight(selector, frame) {
  const box = boxOf(selector);
  const { left, right, top, bottom } = boxOf(frame);
  return box.height > 0 && left <= box.left && box.right <= right && top <= box.top && box.bottom <= bottom;
}

function currentState() {
  return Number(find(".state.current").dataset.state);
}

/** Input reaches the page with the next frame. */
function settled() {
  return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
}

/** The labels that overlap another, or leave their box or their picture. */
function misplacedLabels() {
  // Line boxes are taller than their letters.
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  const faults = [];
  for (const picture of document.querySelectorAll("svg[role=img]")) {
    const texts = [...picture.querySelectorAll("text")];
    const boxes = texts.map((text) => text.getBoundingClientRect());
    if (boxes.length < 10) faults.push("a picture has hardly any labels");
    boxes.forEach((box, index) => {
      const name = texts[index].textContent;
      const outline = texts[index].closest(".state")?.querySelector(".outline") ?? picture;
      const home = outline.getBoundingClientRect();
      const fitsAcross = home.left <= box.left && box.right <= home.right;
      if (!fitsAcross || box.top < home.top || home.bottom < box.bottom) faults.push(`${name} sticks out`);
      const other = boxes.findIndex((it, at) => at < index && meet(it, box));
      if (other >= 0) faults.push(`${name} meets ${texts[other].textContent}`);
    });
  }
  return faults;
}

/** The height in the screen's pixels of the smallest letters of the pictures. */
function smallestText() {
  const size = (text) => text.getAttribute("font-size") * text.getScreenCTM().a * visualViewport.scale;
  return Math.min(...[...document.querySelectorAll("svg text")].map(size));
}
