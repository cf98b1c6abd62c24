// Marginal Shapley values of the panel's row, estimated from permutations of the controls.

const MAX_CONTRIBUTIONS_SHOWN = 12;
const MIN_PERMUTATION_STEPS = 2_000;
const SLICE_MILLISECONDS = 30;

// Yields after each pair of permutations, and returns the baseline and each control's value.
// Each permutation is paired with its reverse, which is exact up to pairwise interactions.
function* estimateShapleyValues(evaluate, row, background) {
  let state = 1; // a seeded generator, so that a row always gets the same values
  const drawIndex = (count) => (state = (state * 48_271) % 2_147_483_647) % count;
  const repeatCount = Math.ceil(MIN_PERMUTATION_STEPS / (2 * background.length * row.length));
  const permutationCount = 2 * repeatCount * background.length;
  const values = row.map(() => 0);
  const order = [...row.keys()];
  let baseline = 0;
  for (const backgroundRow of background) {
    const start = evaluate(backgroundRow);
    baseline += start / background.length;
    for (let repeat = 0; repeat < repeatCount; repeat++) {
      order.forEach((index, position) => {
        const other = drawIndex(position + 1);
        [order[position], order[other]] = [order[other], index];
      });
      for (const permutation of [order, order.toReversed()]) {
        const mixed = [...backgroundRow];
        let before = start;
        for (const index of permutation) {
          if (mixed[index] === row[index]) continue;
          mixed[index] = row[index];
          const after = evaluate(mixed);
          values[index] += (after - before) / permutationCount;
          before = after;
        }
      }
      yield;
    }
  }
  return { baseline, values };
}

// Returns a function that recomputes the contributions if `details` is open. It works in short
// time slices, so that the controls respond meanwhile.
function buildContributionsView(details, model, predict, formatAmount) {
  const [summary, list] = [details.querySelector("p"), details.querySelector(".contributions")];
  const classes = model.target.classes;
  let timer;

  function show({ baseline, values }, outcome) {
    const order = [...values.keys()].sort((a, b) => Math.abs(values[b]) - Math.abs(values[a]));
    const items = order.map((index) => [model.controls[index].label, values[index]]);
    const sum = (pairs) => pairs.reduce((total, [, value]) => total + value, 0);
    summary.textContent = `From an average ${outcome} of ${formatAmount(baseline)} to ${formatAmount(baseline + sum(items))}:`;
    if (items.length > MAX_CONTRIBUTIONS_SHOWN + 1) {
      const rest = items.splice(MAX_CONTRIBUTIONS_SHOWN);
      items.push([`${rest.length} other inputs`, sum(rest)]);
    }
    const scale = 50 / (Math.max(...items.map(([, value]) => Math.abs(value))) || 1);
    list.replaceChildren();
    for (const [label, value] of items) {
      appendElement(list, "span", { textContent: label });
      const bar = appendElement(appendElement(list, "span"), "span", { className: value < 0 ? "bar lowers" : "bar" });
      bar.style.marginLeft = `${50 + scale * Math.min(value, 0)}%`;
      bar.style.width = `${scale * Math.abs(value)}%`;
      appendElement(list, "span", { className: "number", textContent: (value < 0 ? "−" : "+") + formatAmount(Math.abs(value)) });
    }
    details.dataset.result = JSON.stringify({ baseline, values }); // unrounded, for tests
    details.ariaBusy = "false";
  }

  return (reference, row, result) => {
    clearTimeout(timer);
    if (!details.open) return;
    details.ariaBusy = "true";
    const classIndex = model.target.positive ?? result.choice;
    const evaluate = (values) => (classes ? predict(reference, values).probabilities[classIndex] : predict(reference, values).value);
    const steps = estimateShapleyValues(evaluate, [...row], model.background);
    timer = setTimeout(function runSlice() {
      const deadline = performance.now() + SLICE_MILLISECONDS;
      let step = steps.next();
      while (!step.done && performance.now() < deadline) step = steps.next();
      if (step.done) show(step.value, classes ? `probability of ${classes[classIndex]}` : "prediction");
      else timer = setTimeout(runSlice);
    });
  };
}

