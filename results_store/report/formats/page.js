// The page's controls. They only reorder and hide what the page already holds.
"use strict";
const PAGE_ROWS = 10;

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// The amounts that tables spell as words.
const AMOUNTS = new Map([["bytes", -1], ["char", 0], ["characters", 0], ["none", 0], ["all", Infinity]]);
const NUMBER = /((?:< |(?<![\w.])[+-])?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?(?:[km]\b)?)/i;

// 4k is 4000, and "< 0.001" is just under 0.001.
function numberOf(text) {
  const value = parseFloat(text.replace(/[<,]/g, "")) * ({ k: 1e3, m: 1e6 }[text.at(-1).toLowerCase()] ?? 1);
  return text.startsWith("<") ? value * (1 - 1e-9) : value;
}

// A cell's words and numbers in turn, or null if it has no value: a dash, or just a count of seeds.
function sortKey(cell) {
  const text = (cell.dataset.sort ?? cell.textContent).trim().replaceAll("−", "-");
  if (/^(–?|\(\d+\/\d+\))$/.test(text)) return null;
  if (AMOUNTS.has(text)) return ["", AMOUNTS.get(text)];
  return text.split(NUMBER).map((part, n) => (n % 2 ? numberOf(part) : part));
}

function compare(first, second, sign) {
  if (first === null || second === null) return (first === null) - (second === null);
  for (let n = 0; n < Math.min(first.length, second.length); n++) {
    const order = n % 2 ? first[n] - second[n] : first[n].localeCompare(second[n]);
    if (order) return sign * order;
  }
  return sign * (first.length - second.length);
}

// Each click on a heading gives the next of: descending, ascending, as written. Rows stay in their sections.
// The parts in which a wide table is printed follow its order.
function makeSortable(box) {
  const rowsOf = body => [...body.rows].filter(row => !row.querySelector("[scope=rowgroup]"));
  const tables = [...box.querySelectorAll("table")], written = tables.map(each => [...each.tBodies].map(rowsOf));
  const [table] = tables, [sections] = written;
  if (sections.every(rows => rows.length < 2)) return;
  const headings = [...table.tHead.lastElementChild.cells];
  headings.forEach((heading, column) => {
    const button = element("button", { type: "button", title: "Sort by this column" }, ...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const order = { descending: "ascending", ascending: null, null: "descending" }[heading.getAttribute("aria-sort")];
      headings.forEach(each => each.removeAttribute("aria-sort"));
      if (order) heading.setAttribute("aria-sort", order);
      const sign = order === "ascending" ? 1 : -1;
      sections.forEach((rows, section) => {
        const keys = rows.map(row => sortKey(row.cells[column])), places = [...rows.keys()];
        if (order) places.sort((first, second) => compare(keys[first], keys[second], sign));
        tables.forEach((each, n) => each.tBodies[section].append(...places.map(place => written[n][section][place])));
      });
    });
  });
}

// The style keeps a row's first name in sight. This sets each further one beside it.
function pinNames(table) {
  const names = [...table.tHead.lastElementChild.querySelectorAll(".name")];
  const observer = new ResizeObserver(() => {
    let left = 0;
    names.forEach((name, n) => {
      table.style.setProperty(`--left-${n}`, `${left}px`);
      left += name.getBoundingClientRect().width;
    });
    table.parentElement.style.setProperty("--names-width", `${left}px`);
  });
  names.forEach(name => observer.observe(name));
  for (const cell of table.querySelectorAll(".name + .name")) cell.style.left = `var(--left-${cell.cellIndex})`;
}

// Text as a search sees it: without case, invisible characters, or a difference in spacing or Unicode form.
function searchable(text) {
  return text.normalize("NFKC").toLowerCase().replace(/\p{Cf}/gu, "").replace(/\s+/g, " ").trim();
}

// Pages of sentences, a search in the columns that are shown, and a switch for each column.
function makeBrowsable(table) {
  const rows = [...table.tBodies[0].rows], headings = [...table.tHead.rows[0].cells], off = new Set();
  // After Back, a browser would otherwise fill the controls in again, and tell no script.
  const input = properties => element("input", { autocomplete: "off", ...properties });
  const search = input({ type: "search", dir: "auto", placeholder: "Search", ariaLabel: "Search these sentences" });
  const back = element("button", { type: "button" }, "Previous"), on = element("button", { type: "button" }, "Next");
  const status = element("output");
  let start = 0;

  function show() {
    const wanted = searchable(search.value);
    const fits = row => [...row.cells].some((cell, n) => !off.has(n) && searchable(cell.textContent).includes(wanted));
    const found = wanted ? rows.filter(fits) : rows, shown = found.slice(start, start + PAGE_ROWS);
    table.tBodies[0].replaceChildren(...shown);
    for (const row of table.rows) [...row.cells].forEach((cell, n) => (cell.hidden = off.has(n)));
    status.value = found.length ? `${start + 1}–${start + shown.length} of ${found.length}` : "No sentence fits";
    back.disabled = start === 0;
    on.disabled = start + PAGE_ROWS >= found.length;
  }

  function go(to) {
    start = to;
    show();
  }

  const switches = headings.slice(1).map((heading, n) => {
    const box = input({ type: "checkbox", checked: true });
    box.addEventListener("change", () => {
      off[box.checked ? "delete" : "add"](n + 1);
      go(searchable(search.value) ? 0 : start);
    });
    return element("label", {}, box, heading.textContent);
  });
  search.addEventListener("input", () => go(0));
  back.addEventListener("click", () => go(start - PAGE_ROWS));
  on.addEventListener("click", () => go(start + PAGE_ROWS));
  table.parentElement.classList.remove("tall");
  table.parentElement.before(element("p", { className: "controls" }, search, back, on, status, ...switches));
  show();
}

document.querySelectorAll(".table").forEach(makeSortable);
document.querySelectorAll(".table > .scroll > table").forEach(pinNames);
document.querySelectorAll("table.samples").forEach(makeBrowsable);

// The style prints what is folded, but only in a browser that knows ::details-content.
const folded = [];
addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details:not([open])"));
  folded.forEach(each => (each.open = true));
});
addEventListener("afterprint", () => folded.splice(0).forEach(each => (each.open = false)));
