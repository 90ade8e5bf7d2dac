"use strict";
// A document is its HTML and its tallies of [kind, gold type, predicted type, count]. Only those on show are parsed.
const documents = JSON.parse(document.getElementById("data").textContent);
const [form, list, more, count] = ["filters", "documents", "more", "count"].map((id) => document.getElementById(id));
const boxes = [...form.querySelectorAll("input")];
const AT_A_TIME = 20;
let chosen = [];

// Correct spans stay marked, without their names, so that a mistake is seen among its neighbours.
function dimOthers(root) {
  const type = form.elements.label.value;
  for (const element of root.querySelectorAll("[data-types]")) {
    const box = boxes.find((box) => element.classList.contains(box.name));
    const isUnchosen = box !== undefined && !box.checked;
    const isOtherType = type !== "" && !element.dataset.types.split(" ").includes(type);
    element.classList.toggle("unchosen", isUnchosen);
    element.classList.toggle("other", isOtherType || (isUnchosen && box.name !== "correct"));
  }
}

function showMore() {
  for (const { html } of chosen.slice(list.childElementCount, list.childElementCount + AT_A_TIME)) {
    const article = document.createElement("article");
    article.innerHTML = html;
    dimOthers(article);
    list.append(article);
  }
  more.hidden = list.childElementCount === chosen.length;
}

function filter() {
  const type = form.elements.label.value === "" ? null : Number(form.elements.label.value);
  const isChecked = boxes.map((box) => box.checked);
  const totals = boxes.map(() => 0);
  chosen = [];
  for (const [html, tallies] of documents) {
    let matches = 0;
    for (const [kind, gold, predicted, number] of tallies) {
      if (type !== null && gold !== type && predicted !== type) continue;
      totals[kind] += number;
      if (isChecked[kind]) matches += number;
    }
    if (matches > 0) chosen.push({ html, matches });
  }
  if (form.elements.order.value === "most") chosen.sort((a, b) => b.matches - a.matches);
  boxes.forEach((box, kind) => (box.nextElementSibling.textContent = totals[kind].toLocaleString("en")));
  count.value = `${chosen.length.toLocaleString("en")} of ${documents.length.toLocaleString("en")} texts have these.`;
  dimOthers(document.getElementById("curves"));
  list.replaceChildren();
  showMore();
}

form.addEventListener("change", filter);
more.addEventListener("click", showMore);
filter();
