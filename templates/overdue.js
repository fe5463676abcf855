// A scheduler that has stopped can't rewrite this page, so the page itself looks at the clock.
function showOverdue() {
  for (const element of document.querySelectorAll("[data-due]")) {
    const isLate = Date.now() > Date.parse(element.dataset.due);
    element.hidden = isLate !== element.classList.contains("when-overdue");
  }
}
showOverdue();
setInterval(showOverdue, 60000);
