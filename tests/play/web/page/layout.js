// What the layout tests run inside the page, in any browser.

const frame = () => new Promise(requestAnimationFrame);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The first element that matches, once there is one. */
async function _found(selector, text = "") {
  for (const end = Date.now() + 120_000; Date.now() < end; await pause(100)) {
    const one = [...document.querySelectorAll(selector)].find((it) =>
      it.textContent.includes(text),
    );
    if (one) return one;
  }
  throw new Error(`no ${selector} in: ${document.body.textContent}`);
}

/** The page fits itself to a change just before it is next drawn, so what came before is never seen. */
async function drawn() {
  await frame();
  await pause(0);
}

/** Survey the page once it has taken in a change of size, and a review at each of `steps`. */
async function _surveys(steps) {
  while (document.querySelector(".guarded")) await pause(50); // It would seem to be covered.
  await drawn();
  const slider = document.querySelector(".stepper input");
  const surveys = [survey()];
  for (const step of steps) {
    slider.value = step;
    slider.dispatchEvent(new Event("input"));
    await drawn();
    surveys.push(survey());
  }
  return surveys;
}

/** What is wrong with a table's layout, and where its buttons are. */
function survey() {
  const faults = [];
  const all = (selector) =>
    [...document.querySelectorAll(selector)].filter((one) => one.getClientRects().length);
  const name = (one) => `${one.getAttribute("class") ?? one.tagName} "${one.textContent}"`;
  const within = (inner, outer) =>
    inner.left >= outer.left - 1 &&
    inner.top >= outer.top - 1 &&
    inner.right <= outer.right + 1 &&
    inner.bottom <= outer.bottom + 1;

  /** In the window, cut off by no box around it, and under nothing else. */
  function expectInSight(one) {
    const box = one.getBoundingClientRect();
    if (!within(box, new DOMRect(0, 0, innerWidth, innerHeight))) {
      faults.push(`off the window: ${name(one)}`);
    }
    for (let around = one.parentElement; around; around = around.parentElement) {
      const clips = getComputedStyle(around).overflowY !== "visible";
      if (clips && !within(box, around.getBoundingClientRect())) {
        faults.push(`cut off: ${name(one)}`);
      }
    }
    const [first] = one.getClientRects(); // A sentence may run on to another line.
    const top = document.elementFromPoint(first.x + first.width / 2, first.y + first.height / 2);
    if (!(one.closest(".board") ?? one).contains(top)) faults.push(`covered: ${name(one)}`);
  }

  for (const needed of [
    ".square, .plank",
    "#prompt",
    ".latest p, .guiding #prompt",
    ".controls :is(button, a)",
  ]) {
    if (!all(needed).length) faults.push(`missing: ${needed}`);
  }
  const buttons = all("button, a, input");
  const parts =
    ".square, .plank, .step, #prompt, .latest .fresh, .seats li, .tile, .clock.running, .summary .plot";
  for (const one of [...all(parts), ...buttons]) expectInSight(one);
  for (const one of all("button, .button, .tile, .seats li, .seats bdi, #prompt")) {
    if (one.scrollWidth > one.clientWidth + 1 || one.scrollHeight > one.clientHeight + 1) {
      faults.push(`too small for its text: ${name(one)}`);
    }
  }
  for (const one of all(".controls :is(button, a)")) {
    if (one.offsetHeight < 36) faults.push(`too small to tap: ${name(one)}`);
  }
  for (const one of all(".square .effect, .square .number")) {
    const pixels = Number.parseFloat(getComputedStyle(one).fontSize) * one.getScreenCTM().d;
    if (pixels < 10.9) faults.push(`${pixels.toFixed(1)} px high: ${name(one)}`);
  }
  const places = (row) => all(row).map((one) => one.getBoundingClientRect());
  const row = places(".choice, .stepper button");
  return {
    faults,
    buttons: row.map((box) => [box.x, box.y, box.width, box.height].map(Math.round)),
  };
}
