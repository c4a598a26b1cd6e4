"""The application, its window and the page that joins the panels."""
