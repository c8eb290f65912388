"""Static analysis and editing of JavaScript and TypeScript."""
