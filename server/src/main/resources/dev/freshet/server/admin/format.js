// Formats figures, and creates all elements. Strings only ever become text nodes.

export const SOURCES = ['near', 'redis', 'copy', 'filter', 'loader'];

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

/** Leaves unchanged content in place, so that a selected command stays selected. */
export function show(id, ...children) {
  const place = document.getElementById(id);
  const wanted = element('div', '', ...children).childNodes;
  [...wanted].forEach((node, i) => {
    const present = place.childNodes[i];
    if (!present) place.append(node);
    else if (!present.isEqualNode(node)) present.replaceWith(node);
  });
  [...place.childNodes].slice(children.filter(Boolean).length).forEach(node => node.remove());
}

/** Takes pairs of a colour's name and a share from 0 to 1. */
export function bar(parts) {
  return element('div', 'bar', ...parts.map(([colour, share]) => {
    const part = element('i');
    part.style.width = `${100 * share}%`;
    part.style.setProperty('--tone', `var(--${colour})`);
    return part;
  }));
}

const compact = new Intl.NumberFormat('en', {notation: 'compact', maximumFractionDigits: 1});

export const count = number => compact.format(number);
export const percent = share => `${(100 * share).toFixed(1)}%`;
export const clock = time => new Date(time).toLocaleTimeString([], {hourCycle: 'h23'});
export const sum = numbers => numbers.reduce((a, b) => a + b, 0);
export const ago = (time, now) => `${duration(Math.max(1000, Math.round((now - time) / 1000) * 1000))} ago`;

export function duration(millis) {
  if (millis == null) return 'unknown';
  const [size, unit] = [[86400000, 'd'], [3600000, 'h'], [60000, 'min'], [1000, 's']]
    .find(([least]) => millis >= least) ?? [1, 'ms'];
  return `${+(millis / size).toFixed(millis < 10 * size ? 1 : 0)} ${unit}`;
}

export function bytes(size) {
  const [factor, unit] = [[1e9, 'GB'], [1e6, 'MB']].find(([least]) => size >= least) ?? [1e3, 'kB'];
  return `${(size / factor).toFixed(1)} ${unit}`;
}
