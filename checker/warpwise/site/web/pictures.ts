// A picture is always an <img>, in which no script runs and nothing is fetched.

import { element } from "./dom";
import type { Picture } from "./protocol";

export function fill(image: HTMLImageElement, picture: Picture): void {
  const isSvg = picture.format === "svg";
  image.src = isSvg
    ? `data:image/svg+xml,${encodeURIComponent(picture.data)}`
    : `data:image/png;base64,${picture.data}`;
  image.alt = picture.alt;
  image.classList.toggle("ww-drawing", isSvg);
  if (picture.width && picture.height) Object.assign(image, { width: picture.width, height: picture.height });
}

export function framed(image: HTMLImageElement): HTMLElement {
  return enlargeable(element("div", { className: "ww-picture" }, image));
}

/** On a narrow screen a picture is shrunk to fit. Pressing it gives its full size, to be scrolled. */
export function enlargeable(frame: HTMLElement): HTMLElement {
  const toggle = () => frame.classList.toggle("ww-enlarged");
  frame.onclick = (event) => {
    const share = event.offsetX / frame.scrollWidth; // so that the part which was pressed stays in sight
    toggle();
    frame.scrollLeft = share * frame.scrollWidth - frame.clientWidth / 2;
  };
  frame.onkeydown = (event) => void (event.key === "Enter" && toggle());
  // It is a stop for the Tab key only where there is something to enlarge.
  new ResizeObserver(() => {
    const width = Number(frame.querySelector("img")?.getAttribute("width"));
    const isShrunk = frame.clientWidth < 0.9 * width;
    frame.classList.toggle("ww-shrunk", isShrunk);
    frame.tabIndex = isShrunk ? 0 : -1;
  }).observe(frame);
  return frame;
}
