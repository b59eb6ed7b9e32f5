// In a preview, questions still depend on each other as they do for annotators.

import { enhance } from "./annotator/form.js";

const form = document.querySelector("#answers");
if (form) enhance(form);
