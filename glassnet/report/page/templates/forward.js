// The forward pass. studies/what_if_networks.py defines the fields of `network`.

const ACTIVATIONS = {
  tanh: Math.tanh,
  logistic: (z) => 1 / (1 + Math.exp(-z)),
  relu: (z) => Math.max(z, 0),
  silu: (z) => z / (1 + Math.exp(-z)),
};

// Returns predict(reference, row): a reference row's index, and each control's value.
function loadNetwork(model) {
  const text = atob(model.values);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const values = new (model.itemSize === 8 ? Float64Array : Float32Array)(bytes.buffer);
  let offset = 0;
  const arrays = model.arraySizes.map((size) => values.subarray(offset, (offset += size)));
  const network = JSON.parse(JSON.stringify(model.network), (_, value) => arrays[value?.arrayIndex] ?? value);
  const computeOutputs = (network.kind === "dense" ? loadDense : loadAdditive)(network, model.controls);
  return (reference, row) => {
    const outputs = computeOutputs(network.bases[reference] ?? network.bases[0], row);
    if (model.target.classes) return computeProbabilities(model.target, outputs);
    return computeInterval(model.target, outputs[0], model.hasExposure ? row.at(-1) : 1);
  };
}

// Adds `inputs` [in] times `kernel` [in][out] to `sums` [out].
function addProduct(sums, inputs, kernel) {
  for (let k = 0, size = sums.length; k < inputs.length; k++) {
    const input = inputs[k];
    if (input) for (let unit = 0; unit < size; unit++) sums[unit] += input * kernel[k * size + unit];
  }
  return sums;
}

function loadDense({ bases, inputs, members, activation }, controls) {
  const width = bases[0].length;
  const units = width / members.length;
  // The first layer is a sum over columns, so a column's term is kept until its value changes.
  const cache = inputs.map(() => ({}));
  function getTerm(index, value) {
    if (cache[index].value !== value) {
      const { kernel, features, table } = inputs[index];
      const count = kernel.length / width;
      const encoded = table
        ? table.subarray(value * count, (value + 1) * count)
        : features.map((feature) => computeFeature(controls[index], value, feature));
      cache[index] = { value, term: addProduct(new Float64Array(width), encoded, kernel) };
    }
    return cache[index].term;
  }
  function applyLayer(preActivations, [blocks, bias]) {
    const [inputs, sums] = [preActivations.map(ACTIVATIONS[activation]), new Float64Array(bias)];
    for (const { rows, columns, values } of blocks) addProduct(sums.subarray(...columns), inputs.subarray(...rows), values);
    return sums;
  }
  return (base, row) => {
    const sums = new Float64Array(base);
    inputs.forEach((_, index) => addProduct(sums, [1], getTerm(index, row[index])));
    const outputs = members.map((layers, member) =>
      layers.reduce(applyLayer, sums.subarray(member * units, (member + 1) * units)),
    );
    return Array.from(outputs[0], (_, k) => outputs.reduce((total, output) => total + output[k], 0) / members.length);
  };
}

function loadAdditive({ terms }, controls) {
  function getPosition({ control_index: index, knots, cycle, fill_value: fillValue }, row) {
    if (controls[index].type === "category") return row[index];
    const value = row[index] === null ? fillValue : readNumber(controls[index], row[index], cycle);
    return value === null ? knots.length : locate(value, knots);
  }
  return (base, row) => {
    const outputs = Array.from(base);
    for (const { axes, values } of terms) {
      const [first, second = 0] = axes.map((axis) => getPosition(axis, row));
      const stride = axes[1]?.size ?? 1;
      outputs.forEach((_, k) => {
        outputs[k] += interpolate(first, (i) => interpolate(second, (j) => values[(i * stride + j) * outputs.length + k]));
      });
    }
    return outputs;
  };
}

function computeInterval(target, output, exposure) {
  const minimum = target.isNonNegative ? 0 : -Infinity;
  const linear = output * target.scale + target.offset;
  const value = exposure * (target.hasLogLink ? Math.exp(clip(linear, ...target.logBounds)) : Math.max(linear, minimum));
  const lookUp = (x, knots, values) => interpolate(locate(x, knots), (index) => values[index]);
  if (target.intervalFactors) {
    const [knots, ...factors] = target.intervalFactors;
    const [lower, upper] = factors.map((each) => value * lookUp(value, knots, each));
    return { value, lower, upper };
  }
  const centre = target.log ? Math.log(value) : value;
  const halfWidth = target.halfWidth * lookUp(centre, ...target.residualScale);
  const [lower, upper] = [centre - halfWidth, centre + halfWidth].map((end) => (target.log ? Math.exp(end) : Math.max(end, minimum)));
  return { value, lower, upper };
}

function computeProbabilities(target, outputs) {
  // A single output is the log odds of the second class.
  const scores = outputs.length === 1 ? [0, outputs[0]] : outputs;
  const maxScore = Math.max(...scores);
  const weights = scores.map((score) => Math.exp(score - maxScore));
  const total = weights.reduce((a, b) => a + b);
  const probabilities = weights.map((weight) => weight / total);
  let choice = scores.indexOf(maxScore);
  if (target.positive !== null) {
    const isPositive = probabilities[target.positive] >= target.threshold;
    choice = isPositive ? target.positive : 1 - target.positive;
  }
  return { probabilities, choice };
}

