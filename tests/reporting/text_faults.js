// What is wrong with the text of a page as it is laid out: overlaps, clipping and broken numbers.
// On screen, text that can be scrolled to is not clipped. On paper it is.
(onPaper) => {
  const SLACK = 1;
  const BOXES = "td, th, svg, figure, dd, li, .tiles p, .pair > *, .variable, .scroll, main, nav";
  const NUMBER = /(?<=^|[\s(\[])-?(inf|\d[\d.,e+-]{0,24}\d)(?=$|[\s%)\],;])/g;
  for (const part of document.querySelectorAll(".variable")) part.style.contentVisibility = "visible";
  for (const part of document.querySelectorAll("details")) part.open = true;

  const faults = [];
  const range = document.createRange();
  const boxOf = new Map();
  const box = (element) => {
    if (!boxOf.has(element)) boxOf.set(element, element.getBoundingClientRect());
    return boxOf.get(element);
  };
  const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > SLACK;
  const inside = (a, b) => a.left >= b.left - SLACK && a.right <= b.right + SLACK
    && a.top >= b.top - SLACK && a.bottom <= b.bottom + SLACK;
  // A font's own box is taller than its letters, by an amount that depends on the font.
  const letters = ({ left, right, top, bottom, height }) =>
    ({ left, right, top: top + height / 8, bottom: bottom - height / 8 });

  const lines = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const text = node.data.trim().slice(0, 40);
    if (!text) continue;
    range.selectNodeContents(node);
    const rects = [...range.getClientRects()].filter((rect) => rect.width > 0).map(letters);
    const scroller = onPaper ? null : node.parentElement.closest(".scroll");
    lines.push(...rects.map((rect) => ({ rect, node, text, scroller })));
    let holder = node.parentElement.closest(BOXES);
    for (; holder && holder !== scroller; holder = holder.parentElement.closest(BOXES)) {
      if (!rects.every((rect) => inside(rect, box(holder)))) faults.push(`outside its ${holder.tagName}: ${text}`);
    }
    for (const found of rects.length > 1 ? node.data.matchAll(NUMBER) : []) {
      range.setStart(node, found.index);
      range.setEnd(node, found.index + found[0].length);
      const tops = new Set([...range.getClientRects()].filter((r) => r.width > 0).map((r) => r.top));
      if (tops.size > 1) faults.push(`broken number: ${found[0]}`);
    }
  }

  const isInView = ({ rect, scroller }) => !scroller || inside(rect, box(scroller));
  lines.sort((a, b) => a.rect.top - b.rect.top);
  lines.forEach((a, index) => {
    for (let next = index + 1; lines[next]?.rect.top < a.rect.bottom; next++) {
      const b = lines[next];
      const canMeet = a.scroller === b.scroller || (isInView(a) && isInView(b));
      if (a.node !== b.node && canMeet && overlap(a.rect, b.rect)) faults.push(`overlap: ${a.text} / ${b.text}`);
    }
  });

  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push(`the page is ${page.scrollWidth} px wide`);
  return [...new Set(faults)];
}
