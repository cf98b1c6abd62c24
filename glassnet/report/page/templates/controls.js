// The panel's controls. Each builder edits `row`, calls `onChange`, and returns a function that
// shows `row` relative to the reference row. Users' text only ever goes into textContent.

const MAX_EXPANDED_FIELDS = 10;

function appendElement(parent, tag, properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  // On history navigation, browsers restore form values without an event, which would leave the
  // fields out of step with the prediction.
  if (tag === "input" || tag === "select") element.setAttribute("autocomplete", "off");
  return parent.appendChild(element);
}

function buildFields(parent, model, row, onChange) {
  const count = model.controls.length;
  const first = appendElement(parent, "div", { className: "fields" });
  let rest = first;
  if (count > MAX_EXPANDED_FIELDS + 2) {
    const details = appendElement(parent, "details");
    appendElement(details, "summary", { textContent: `${count - MAX_EXPANDED_FIELDS} more inputs` });
    rest = appendElement(details, "div", { className: "fields" });
  }
  const refreshers = model.controls.map((control, index) => {
    const isExposure = model.hasExposure && index === count - 1;
    const box = appendElement(index < MAX_EXPANDED_FIELDS || isExposure ? first : rest, "div", { className: "control" });
    const id = `control-${index}`;
    appendElement(box, "label", { textContent: control.label, htmlFor: id });
    const setValue = (value) => {
      row[index] = value;
      onChange();
    };
    const showValue =
      control.type === "category"
        ? buildSelect(box, id, control, setValue)
        : buildNumberField(box, id, control, setValue, isExposure, model.references.map((values) => values[index]));
    const note = appendElement(box, "p", { id: `${id}-note`, className: "caution" });
    box.querySelector(`#${id}`).setAttribute("aria-describedby", note.id);
    return (referenceRow, isReset) => {
      note.textContent = showValue(row[index], isReset);
      box.classList.toggle("changed", row[index] !== referenceRow[index]);
    };
  });
  return (referenceRow, isReset) => refreshers.forEach((refresh) => refresh(referenceRow, isReset));
}

// This and buildNumberField return a function that shows a value and returns the note on it.
function buildSelect(box, id, control, setValue) {
  const select = appendElement(box, "select", { id, onchange: () => setValue(select.selectedIndex) });
  for (const text of control.options) select.add(new Option(text));
  return (value) => {
    select.selectedIndex = value;
    return control.notes[value] ?? "";
  };
}

function buildNumberField(box, id, control, setValue, isExposure, referenceValues) {
  const { stops } = control;
  const isDate = control.type === "date";
  const hasTime = isDate && [...stops, ...referenceValues].some((value) => value % MILLISECONDS_PER_DAY);
  const formatValue = (value) => (isDate ? new Date(value).toISOString().slice(0, hasTime ? 19 : 10) : String(value));
  const type = isDate ? (hasTime ? "datetime-local" : "date") : "number";
  const field = appendElement(box, "input", { id, type, step: isDate ? 1 : "any", placeholder: "missing" });
  const slider = appendElement(box, "input", { type: "range", min: 0, max: stops.length - 1, ariaLabel: control.label });
  let typedError = "";
  let isTyping = false;
  slider.oninput = () => {
    typedError = "";
    setValue(stops[slider.valueAsNumber] ?? null);
  };
  field.oninput = () => {
    const value = field.value === "" ? null : field.valueAsNumber;
    const expected = isExposure ? "a positive number" : `a ${control.type}, or leave it empty`;
    const isInvalid = field.validity.badInput || (isExposure && !(value > 0));
    typedError = isInvalid ? `Enter ${expected}. The prediction uses the last valid value.` : "";
    isTyping = true;
    setValue(isInvalid ? shownValue : value);
    isTyping = false;
  };
  let shownValue;
  return (value, isReset) => {
    if (isReset) typedError = "";
    shownValue = value;
    if (!isTyping && !typedError) field.value = value === null ? "" : formatValue(value);
    if (value !== null) slider.value = Math.round(locate(value, stops));
    slider.ariaValueText = field.value || "missing";
    const isOutside = value !== null && (value < stops[0] || value > stops.at(-1));
    return typedError || (isOutside ? `Outside the training range, ${formatValue(stops[0])} to ${formatValue(stops.at(-1))}.` : "");
  };
}

function buildCanvas(parent, model, row, onChange) {
  const [height, width] = model.image;
  const [blank, full] = model.controls[0].stops;
  const canvas = appendElement(parent, "canvas", { id: "picture", width, height });
  const tools = appendElement(parent, "div", { className: "tools" });
  const eraser = appendElement(tools, "label");
  const eraseCheckbox = appendElement(eraser, "input", { id: "erase", type: "checkbox" });
  eraser.append(" Erase");
  appendElement(tools, "button", { id: "clear", type: "button", textContent: "Clear" }).onclick = () => {
    row.fill(blank);
    onChange();
  };

  const brushRadius = Math.max(width / 22, 0.75);
  let previous = null;
  // Pointer events are far apart in a quick stroke, so paint the segment from the previous one.
  function paint(event) {
    const box = canvas.getBoundingClientRect();
    const x = ((event.clientX - box.left) / box.width) * width - 0.5;
    const y = ((event.clientY - box.top) / box.height) * height - 0.5;
    const [dx, dy] = previous ? [previous.x - x, previous.y - y] : [0, 0];
    previous = { x, y };
    row.forEach((_, index) => {
      const [offsetX, offsetY] = [(index % width) - x, Math.floor(index / width) - y];
      const fraction = clip((offsetX * dx + offsetY * dy) / (dx * dx + dy * dy || 1), 0, 1);
      const isNear = Math.hypot(offsetX - fraction * dx, offsetY - fraction * dy) <= brushRadius;
      if (isNear) row[index] = eraseCheckbox.checked ? blank : full;
    });
    onChange();
  }
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    paint(event);
  };
  canvas.onpointermove = (event) => previous && paint(event);
  canvas.onpointerup = canvas.onpointercancel = () => (previous = null);

  return () => {
    const image = new ImageData(width, height);
    row.forEach((value, index) => (image.data[4 * index + 3] = (255 * (value - blank)) / (full - blank)));
    canvas.getContext("2d").putImageData(image, 0, 0);
  };
}

