// The bundler gathers imported style sheets into dist/webview.css.
declare module '*.css';
