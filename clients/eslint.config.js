import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["**/dist", "**/generated", "python", "rust"] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    rules: {
      // Hot loops index typed arrays within bounds that they have checked.
      "@typescript-eslint/no-non-null-assertion": "off",
      // Players' text must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
);
