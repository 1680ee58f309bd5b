// Ink imports react-devtools-core only when DEV is set, but the bundler cannot know that.
export default {};
