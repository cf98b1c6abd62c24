"use strict";
// One button expands every <details> element, for searching or printing the whole page.

const toggleButton = document.getElementById("unfold");
toggleButton.hidden = false;
toggleButton.onclick = () => {
  const shouldExpand = toggleButton.textContent === "Unfold all";
  for (const details of document.querySelectorAll("details")) details.open = shouldExpand;
  toggleButton.textContent = shouldExpand ? "Fold all" : "Unfold all";
};

// A link to a folded section opens it.
function openSection(hash) {
  document.getElementById(hash.slice(1))?.querySelector(".folded > details")?.setAttribute("open", "");
}
for (const link of document.querySelectorAll("a[href^='#']")) link.onclick = () => openSection(link.hash);
openSection(location.hash);

// A figure's download link takes the image's data URL, which the file then holds only once.
for (const link of document.querySelectorAll("a.png")) {
  link.href = link.closest("figure").querySelector("img").src;
  link.hidden = false;
}

