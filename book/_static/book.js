// Tables, formulas and the phone's drawers. Without this script, every table is still there whole.
"use strict";

// Before MathJax starts: formulas that stand side by side are parted, so that they can wrap.
document.addEventListener("readystatechange", () => {
  if (document.readyState !== "interactive") return;
  const balanced = (tex) => tex.split(/\{|\\left|\\begin/).length === tex.split(/\}|\\right|\\end/).length;
  for (const box of document.querySelectorAll("div.math")) {
    const parts = box.textContent.split(/\\qquad|\\quad(?=\s*\\text)/);
    const row = Object.assign(document.createElement("div"), { className: "formulas" });
    row.textContent = parts.every(balanced) ? parts.join("\\]\\[") : box.textContent;
    box.replaceChildren(row);
  }
});

document.addEventListener("DOMContentLoaded", () => {
  const SORTED_ABOVE = 20; // rows
  const PAGED_ABOVE = 40;

  // The theme leaves a drawer open over the section that was chosen in it.
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
    drawer.addEventListener("click", (event) => event.target.closest("a") && drawer.close(), true);
  }

  function hintAtScrolling(box) {
    const rest = box.matches(".math") ? "the rest of the formula" : "more columns";
    const hint = Object.assign(document.createElement("p"), {
      className: "scroll-hint",
      textContent: `Scroll sideways for ${rest} →`,
      hidden: true,
    });
    box.before(hint);
    const watcher = new ResizeObserver(() =>
      requestAnimationFrame(() => {
        hint.hidden = box.scrollWidth <= box.clientWidth + 1;
        box.classList.toggle("wide", !hint.hidden);
        box.tabIndex = hint.hidden ? -1 : 0; // for the arrow keys
      }),
    );
    watcher.observe(box);
    watcher.observe(box.querySelector("table, .formulas"));
  }
  document.querySelectorAll("div.math").forEach(hintAtScrolling);

  const plain = (text) => text.replace(/−/g, "-").replace(/,/g, "");

  // The number that a cell's HTML begins with, such as "−1,204.5", "<0.001" or "0.3 to 0.5".
  function leadingNumber(text) {
    if (text.startsWith("&lt;")) return 0.99 * leadingNumber(text.slice(4));
    return parseFloat(plain(text).replace("∞", "Infinity"));
  }

  // Numbers come first, then words, and empty cells last, whichever way a column is sorted.
  function sortKey(text) {
    const number = leadingNumber(text);
    return { group: /^–?$/.test(text) ? 2 : Number(isNaN(number)), number, text };
  }
  const order = (sign) => (a, b) =>
    a.group - b.group || sign * (a.number - b.number || a.text.localeCompare(b.text));

  // A filter finds −1,204 also as -1204. DataTables drops the accents of what is typed.
  const unaccented = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "");
  const asTyped = (text) => `${text} ${unaccented(text)} ${text.replace(/−/g, "-")} ${plain(text)}`;

  const target = document.getElementById(location.hash.slice(1));

  function page(box, DataTable) {
    const table = box.querySelector("table");
    const sought = target?.contains(box);
    const paged = new DataTable(table, {
      columnDefs: [{ targets: "_all", type: "cell", render: { filter: asTyped } }],
      order: [],
      autoWidth: false,
      paging: table.tBodies[0].rows.length > PAGED_ABOVE,
      pageLength: 20,
      lengthMenu: [20, 50, { label: "All", value: -1 }],
      search: { search: (sought && new URLSearchParams(location.search).get("rows")) || "" },
      language: { search: "Filter:", lengthMenu: "_MENU_ rows", entries: { _: "rows", 1: "row" } },
      layout: { topStart: "search", topEnd: "pageLength", bottomEnd: { paging: { buttons: 5 } } },
    });
    if (!paged.page.info().recordsDisplay) paged.search("").draw(); // found in the caption
    box.className = "paged";
    box.removeAttribute("style");
    table.parentElement.classList.add("scrolls");
    hintAtScrolling(table.parentElement);
  }

  const boxes = [...document.querySelectorAll(".scrolls, .pst-scrollable-table-container")];
  const long = boxes.filter(
    (box) => box.matches(".scrolls") && box.querySelectorAll("tbody tr").length > SORTED_ABOVE,
  );
  boxes.filter((box) => !long.includes(box)).forEach(hintAtScrolling);
  if (!long.length) return;

  const library = `${document.documentElement.dataset.content_root}_static/datatables`;
  const style = Object.assign(document.createElement("link"), {
    rel: "stylesheet",
    href: `${library}.css`,
  });
  const script = Object.assign(document.createElement("script"), { src: `${library}.js` });
  script.onload = async () => {
    const { default: DataTable } = await window.dataTables;
    DataTable.type("cell", { order: { pre: sortKey, asc: order(1), desc: order(-1) } });
    for (const box of long) page(box, DataTable);
    target?.scrollIntoView({ behavior: "instant" });
  };
  document.head.prepend(style, script); // before book.css, which has the last word
});
