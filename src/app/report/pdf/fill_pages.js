// Fills the gap that a table or figure leaves when it does not fit on its page. The drawing shrinks
// a little if that is enough. Otherwise the text after it moves up, as in a book.
//
// A script cannot see pages. So the text is first set in columns of a page's size, which the browser
// breaks by the same rules.
addEventListener("load", () => {
  /** A4 less the margins of the style sheet, rounded down. The width stays, so lines break alike. */
  const WIDTH = "width: 657px";
  const COLUMNS = "height: 1005px; column-width: 657px; column-gap: 0; column-fill: auto";
  /** As parts of a page. */
  const HARMLESS_GAP = 0.1;
  const GAP_WORTH_A_NEW_SECTION = 0.25;
  const SCALES = [0.96, 0.92, 0.88, 0.84, 0.8];

  const { body } = document;
  for (const rule of document.styleSheets[0].cssRules) {
    if (rule.media) rule.media.mediaText = rule.media.mediaText === "print" ? "all" : "not all";
  }
  body.style.cssText = `${WIDTH}; ${COLUMNS}`;
  const { left, top, width, height } = body.getBoundingClientRect();
  const endOf = (block) => [...block.getClientRects()].at(-1) ?? endOf(block.previousElementSibling);
  const pageOf = (block) => Math.floor((endOf(block).left - left + 1) / width);
  const isTable = (figure) => figure.querySelector("table") !== null;

  function gapBefore(figure) {
    const before = figure.previousElementSibling;
    if (before === null || pageOf(before) === pageOf(figure)) return 0;
    return 1 - (endOf(before).bottom - top) / height;
  }

  function shrinkToFit(figure) {
    const drawing = figure.matches(".beside") ? figure : figure.querySelector("svg, img");
    if (drawing === null) return false;
    const zoom = Number(getComputedStyle(drawing).zoom);
    for (const scale of SCALES) {
      drawing.style.zoom = zoom * scale;
      if (gapBefore(figure) === 0) return true;
    }
    drawing.style.zoom = "";
    return false;
  }

  /** What may move up next. Text comes with its headings, and with the list or code that it leads to. */
  function blocksAfter(figure) {
    let block = figure.nextElementSibling;
    // Tables and drawings are numbered apart, so one kind may pass the other.
    if (block?.matches("figure") && isTable(block) !== isTable(figure)) return [block];
    while (block?.matches("figure")) block = block.nextElementSibling;
    const blocks = [];
    for (; block && !block.matches("figure, h1, .prompt"); block = block.nextElementSibling) {
      blocks.push(block);
      if (!block.matches("h2, h3, h4, p:has(+ ul, + pre)")) return blocks;
    }
    return [];
  }

  function moveUp(figure) {
    const blocks = blocksAfter(figure);
    if (blocks.length === 0) return false;
    const place = blocks[0].previousElementSibling;
    // Only one figure may stray into the next section, and the references stay last.
    const mayStray = place === figure && gapBefore(figure) > GAP_WORTH_A_NEW_SECTION;
    if ((blocks[0].matches("h2") && !mayStray) || blocks.at(-1) === body.lastElementChild) return false;
    const page = pageOf(figure.previousElementSibling);
    figure.before(...blocks);
    if (pageOf(blocks.at(-1)) === page) return true;
    place.after(...blocks);
    return false;
  }

  for (const figure of body.querySelectorAll(":scope > :is(figure, .beside)")) {
    // Code has no number to be found by, so it keeps its place in the text.
    if (gapBefore(figure) <= HARMLESS_GAP || shrinkToFit(figure) || figure.matches(".beside")) continue;
    while (gapBefore(figure) > HARMLESS_GAP && moveUp(figure));
  }
  body.style.cssText = WIDTH;
});
