package dev.freshet.spring;

/** What all of one application's caches share in judging their loads. */
record LoadContext(
    Calls calls,
    ApplicationDataSources dataSources,
    ConnectionRoutes routes,
    DatabaseViews views,
    TrustedClasses trusted) {}
