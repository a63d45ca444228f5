// Keeps a click from doing more than was meant. What is under the pointer may
// have changed since the person decided to press.

const settleTime = 600;
const timers = new WeakMap();

// settle has a button that has just appeared, moved or been used ignore the pointer for a moment.
export function settle(button) {
  clearTimeout(timers.get(button));
  button.dataset.settling = "";
  timers.set(button, setTimeout(() => delete button.dataset.settling, settleTime));
  return button;
}

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

// detail counts the clicks of a double click, and is 0 for the keyboard.
addEventListener("click", (event) => {
  const button = event.target.closest("button:not(.repeats)");
  if (button && (event.detail > 1 || (event.detail === 1 && "settling" in button.dataset))) swallow(event);
}, true);

addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && !event.shiftKey && swallow(event), true);
