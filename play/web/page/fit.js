// Text in a box of fixed size, so that nothing around the box has to move.

const SMALLEST = 10;

/** Make an element's text smaller until `fits` holds, and no smaller than can be read. */
export function shrink(element, fits) {
  element.style.fontSize = "";
  let size = Number.parseFloat(getComputedStyle(element).fontSize);
  while (!fits() && size > SMALLEST) {
    size = Math.max(size - 0.5, SMALLEST);
    element.style.fontSize = `${size}px`;
  }
}

export const holdsItsContent = (box) =>
  box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth;

/** Cut a name in its middle until it fits, since names that begin alike differ at their ends. */
export function abridge(element, name) {
  const letters = [...name];
  element.textContent = name;
  const overflows = () => element.scrollWidth > element.clientWidth;
  for (let kept = letters.length - 1; kept > 3 && overflows(); kept -= 1) {
    const tail = kept > 5 ? 3 : 2;
    element.textContent = [...letters.slice(0, kept - tail), "…", ...letters.slice(-tail)].join("");
  }
}
