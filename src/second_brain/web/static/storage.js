// What the browser keeps. Storage may be full or forbidden, and the page has to work all the same.

function shelf(name) {
  return {
    read(key) {
      try {
        return JSON.parse(window[name].getItem(key));
      } catch {
        return null;
      }
    },
    /** Null or an empty string removes the key. */
    write(key, value) {
      try {
        if (value === null || value === "") window[name].removeItem(key);
        else window[name].setItem(key, JSON.stringify(value));
      } catch {
        // Only a reload would miss it.
      }
    },
  };
}

/** Outlives the tab, so it never holds the words of a question or a note. */
export const lasting = shelf("localStorage");
/** Survives a reload, and goes with the tab. */
export const thisTab = shelf("sessionStorage");
