// Tables and the phone's drawers. Without this script, every table is still there whole.
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const SORTED_ABOVE = 20; // rows
  const PAGED_ABOVE = 40;

  // The theme leaves a drawer open over the section that was chosen in it.
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
    drawer.addEventListener("click", (event) => event.target.closest("a") && drawer.close(), true);
  }

  function hintAtScrolling(box) {
    const hint = Object.assign(document.createElement("p"), {
      className: "scroll-hint",
      textContent: "Scroll sideways for more columns →",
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
    watcher.observe(box.querySelector("table"));
  }

  // The number that a cell begins with, such as "−1,204.5", "<0.001" or "0.3 to 0.5".
  function leadingNumber(text) {
    const plain = text.replace(/−/g, "-").replace(/,/g, "").replace("∞", "Infinity");
    const bound = /^(<|&lt;)/;
    return parseFloat(plain.replace(bound, "")) * (bound.test(plain) ? 0.99 : 1);
  }

  const target = document.getElementById(location.hash.slice(1));

  function page(box, DataTable) {
    const table = box.querySelector("table");
    const rows = [...table.tBodies[0].rows];
    const columns = [...table.tHead.rows[0].cells].map((_, column) => {
      const texts = rows.map((row) => row.cells[column].textContent);
      const numeric = texts.every((text) => /^–?$/.test(text) || !isNaN(leadingNumber(text)));
      const render = (text, purpose) => {
        if (purpose === "filter") return `${text} ${text.replace(/−/g, "-")}`;
        if (purpose !== "sort" || !numeric) return text;
        return isNaN(leadingNumber(text)) ? "" : leadingNumber(text);
      };
      return { type: numeric ? "num" : "string", render };
    });
    const sought = target?.contains(box);
    const paged = new DataTable(table, {
      columns,
      order: [],
      autoWidth: false,
      paging: rows.length > PAGED_ABOVE,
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
    for (const box of long) page(box, DataTable);
    target?.scrollIntoView({ behavior: "instant" });
  };
  document.head.prepend(style, script); // before book.css, which has the last word
});
