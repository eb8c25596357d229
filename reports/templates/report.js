// Sorting, filtering, the slider and copying. Everything else works without this script.
"use strict";
document.documentElement.classList.add("has-script");

// Empty and non-numeric cells sort last in either direction.
function sortKey(cell, byText) {
  if (byText) return cell.textContent.trim();
  if (cell.dataset.value) return Number(cell.dataset.value);
  const number = cell.textContent.replace("−", "-").replaceAll(",", "").match(/[-+]?\d+(\.\d+)?/);
  return number ? Number(number[0]) : null;
}

function sorted(methods, order) {
  if (!order) return methods;
  const key = (method) => sortKey(method.cells[order.index], order.byText);
  const compare = (a, b) => (order.byText ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  const known = methods.filter((method) => key(method) !== null);
  known.sort((a, b) => compare(key(a), key(b)) * (order.direction === "ascending" ? 1 : -1));
  return [...known, ...methods.filter((method) => key(method) === null)];
}

// Each layout gives its methods, the headings that sort them, and a way to show some of them.
function methodsAsRows(table) {
  const blocks = [...table.tBodies];
  const methods = [...table.querySelectorAll("tbody tr:not(.group)")].map((row) => ({
    row,
    block: row.parentNode,
    group: row.parentNode.querySelector(".group")?.textContent ?? "",
    title: row.cells[0],
    cells: [...row.cells],
  }));
  const merged = table.createTBody();
  function show(shown, inOrder) {
    for (const method of methods) method.row.remove();
    for (const method of shown) (inOrder ? method.block : merged).append(method.row);
    for (const block of [...blocks, merged]) block.hidden = !block.querySelector("tr:not(.group)");
  }
  return { methods, headings: [...table.querySelector(".titles").cells], show };
}

function methodsAsColumns(table) {
  const titles = table.querySelector(".titles");
  const lines = [...table.querySelectorAll("tbody tr")];
  const stubs = titles.querySelectorAll(".stub").length;
  const spans = [...table.querySelectorAll(".span")];
  const spanOfColumn = spans.flatMap((span) => Array(span.colSpan).fill(span));
  const methods = [...titles.cells].slice(stubs).map((title, index) => ({
    span: spanOfColumn[index],
    group: spanOfColumn[index].textContent,
    title,
    cells: lines.map((line) => line.cells[stubs + index]),
  }));
  function show(shown, inOrder) {
    for (const method of methods) for (const cell of [method.title, ...method.cells]) cell.remove();
    for (const method of shown) {
      titles.append(method.title);
      method.cells.forEach((cell, index) => lines[index].append(cell));
    }
    table.querySelector(".spans").hidden = !inOrder;
    for (const span of spans) {
      const width = shown.filter((method) => method.span === span).length;
      span.hidden = !width;
      span.colSpan = width || 1;
    }
  }
  return { methods, headings: lines.map((line) => line.cells[stubs - 1]), show };
}

// Makes a table sortable, and returns what redraws it.
function enliven(table, isWanted) {
  const layout = table.dataset.methods === "rows" ? methodsAsRows : methodsAsColumns;
  const { methods, headings, show } = layout(table);
  let order = null;
  function redraw() {
    const wanted = methods.filter((method) => isWanted(method.title.textContent));
    show(sorted(wanted, order), !order);
    table.classList.toggle("sorted", Boolean(order));
    headings.forEach((heading, index) => {
      heading.ariaSort = order?.index === index ? order.direction : null;
    });
  }
  for (const method of methods) method.title.dataset.group = method.group;
  headings.forEach((heading, index) => {
    const byText = heading.classList.contains("text");
    const directions = byText ? ["ascending", "descending"] : ["descending", "ascending"];
    const button = document.createElement("button");
    button.title = "Sort by this";
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const next = order?.index === index ? directions.indexOf(order.direction) + 1 : 0;
      order = next < directions.length ? { index, byText, direction: directions[next] } : null;
      redraw();
    });
  });
  redraw();
  return redraw;
}

for (const field of document.querySelectorAll(".filter input")) {
  const page = field.closest("main");
  const plain = (text) => text.toLowerCase().replace(/[\s_-]/g, "");
  const isWanted = (name) => {
    const words = field.value.split(",").map(plain).filter(Boolean);
    return !words.length || words.some((word) => plain(name).includes(word));
  };
  const redraws = [...page.querySelectorAll("[data-methods]")].map((t) => enliven(t, isWanted));
  field.addEventListener("input", () => {
    for (const redraw of redraws) redraw();
    for (const part of page.querySelectorAll("[data-method]")) {
      part.hidden = !isWanted(part.dataset.method);
    }
  });
}

for (const slider of document.querySelectorAll(".gallery [type=range]")) {
  const gallery = slider.closest(".gallery");
  slider.addEventListener("input", () => gallery.style.setProperty("--split", `${slider.value}%`));
}

for (const button of document.querySelectorAll(".copies button")) {
  button.addEventListener("click", async (event) => {
    const text = button.popoverTargetElement;
    const status = button.parentNode.querySelector("[role=status]");
    event.preventDefault();
    try {
      await navigator.clipboard.writeText(text.textContent);
      status.textContent = `${button.textContent} copied.`;
    } catch {
      text.showPopover();
      getSelection().selectAllChildren(text);
    }
  });
}
