/** Spring's cache annotations on the Freshet client, for Spring Boot 3.5 and 4. */
@NullMarked
package dev.freshet.spring;

import org.jspecify.annotations.NullMarked;
