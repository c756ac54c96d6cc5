// Not every browser opens the folds around the target of a link.
function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  if (target?.matches(".event")) target.querySelectorAll("details").forEach(fold => fold.open = true);
  target?.scrollIntoView();
}
addEventListener("hashchange", reveal);
reveal();
