// The what-if panel: connects the controls to the network, and displays the prediction.

const MAX_CLASSES_SHOWN = 5;
const MAX_RANGE_ROWS = 20; // the reference rows whose intervals set the track's range
const getElement = (id) => document.getElementById(id);
const formatPercent = (fraction, digits) => `${(100 * fraction).toFixed(digits)}%`;

// Enough decimals to show a hundredth of a typical interval, and no false precision.
function buildValueFormatter(target, { lower, upper }) {
  const width = upper - lower || target.scale / 1e4;
  const decimals = clip(2 - Math.floor(Math.log10(width)), 0, 20);
  return (value) => value.toLocaleString("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

// Returns a function that shows a result relative to the reference row's.
function buildRegressionView(target, referenceResults, formatValue) {
  const track = appendElement(getElement("chart"), "div", { className: "track" });
  const [band, origin, dot] = ["band", "origin", "dot"].map((className) =>
    appendElement(track, "span", { className }),
  );
  return (result, referenceResult) => {
    const results = [...referenceResults, referenceResult, result];
    const [low, high] = [Math.min(...results.map((r) => r.lower)), Math.max(...results.map((r) => r.upper))];
    const normalize = (value) => (value - low) / (high - low || 1);
    band.style.left = formatPercent(normalize(result.lower), 2);
    band.style.right = formatPercent(1 - normalize(result.upper), 2);
    dot.style.left = formatPercent(normalize(result.value), 2);
    origin.style.left = formatPercent(normalize(referenceResult.value), 2);
    const change = result.value - referenceResult.value;
    const coverage = `${Number((100 * target.coverage).toFixed(4))}%`;
    getElement("prediction").textContent = formatValue(result.value);
    getElement("interval").textContent = `${coverage} interval: ${formatValue(result.lower)} to ${formatValue(result.upper)}`;
    getElement("change").textContent = change
      ? `${formatValue(Math.abs(change))} ${change > 0 ? "more" : "less"} than for the starting row`
      : "As for the starting row";
  };
}

function buildClassificationView(target) {
  const bars = target.classes.slice(0, MAX_CLASSES_SHOWN).map(() => {
    const line = appendElement(getElement("chart"), "div", { className: "share" });
    return [appendElement(line, "span"), appendElement(line, "progress"), appendElement(line, "span")];
  });
  if (target.positive !== null && target.threshold !== 0.5) {
    getElement("interval").textContent =
      `${target.classes[target.positive]} is predicted from ${formatPercent(target.threshold, 1)} up.`;
  }
  return ({ probabilities, choice }, referenceResult) => {
    const order = [...probabilities.keys()];
    if (order.length > bars.length) order.sort((a, b) => probabilities[b] - probabilities[a]);
    bars.forEach(([name, bar, valueLabel], rank) => {
      name.textContent = target.classes[order[rank]];
      bar.value = probabilities[order[rank]];
      valueLabel.textContent = formatPercent(probabilities[order[rank]], 1);
    });
    getElement("prediction").textContent = target.classes[choice];
    const probability = formatPercent(referenceResult.probabilities[referenceResult.choice], 1);
    getElement("change").textContent = `At the start: ${target.classes[referenceResult.choice]}, ${probability}`;
  };
}

// At phone width the outcome is sticky above the controls, where it could cover the focused one.
function scrollFromUnderOutcome({ target }) {
  const control = (target.closest(".control") ?? target).getBoundingClientRect();
  const outcome = getElement("outcome").getBoundingClientRect();
  const isSticky = getComputedStyle(getElement("outcome")).position === "sticky";
  if (isSticky && control.right > outcome.left && control.top < outcome.bottom) scrollBy(0, control.top - outcome.bottom - 8);
}

function startPanel(model) {
  const { target, references } = model;
  const predict = loadNetwork(model);
  const referenceResults = references.slice(0, MAX_RANGE_ROWS).map((values, index) => predict(index, values));
  const formatValue = target.classes ? (value) => formatPercent(value, 1) : buildValueFormatter(target, referenceResults[0]);
  const showOutcome = (target.classes ? buildClassificationView : buildRegressionView)(target, referenceResults, formatValue);
  const row = [...references[0]];
  const showControls = (model.image ? buildCanvas : buildFields)(getElement("controls"), model, row, update);
  const contributions = getElement("contributions");
  const showContributions = contributions && buildContributionsView(contributions, model, predict, formatValue);
  let [reference, referenceResult] = [0, referenceResults[0]];

  function update(isReset = false) {
    const result = predict(reference, row);
    getElement("start").selectedIndex = reference;
    showControls(references[reference], isReset);
    showOutcome(result, referenceResult);
    showContributions?.(reference, row, result);
    getElement("outcome").dataset.result = JSON.stringify(result); // unrounded, for tests
  }
  function reset() {
    reference = getElement("start").selectedIndex;
    referenceResult = predict(reference, references[reference]);
    Object.assign(row, references[reference]);
    update(true);
  }
  for (const name of model.referenceNames) getElement("start").add(new Option(name));
  getElement("start").onchange = getElement("reset").onclick = reset;
  getElement("controls").addEventListener("focusin", scrollFromUnderOutcome);
  contributions?.addEventListener("toggle", () => update());
  getElement("outcome-name").textContent = `Predicted ${target.log ? "median " : ""}${target.label}`;
  getElement("panel").hidden = false;
  update();
}

startPanel(JSON.parse(getElement("model").textContent));
