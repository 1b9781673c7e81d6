"""Turn an error into a page or JSON, in the same words as the command line."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from statloom.web.worker import describe_failure

STATUSES = {"not_found": 404, "conflict": 409, "too_large": 413, "system": 500, "internal": 500}


def failure_response(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and isinstance(error.__cause__, OSError):
        error = error.__cause__  # FastAPI blames the request for a disk that it could not write to.
    failure = describe_failure(error)
    status = STATUSES.get(failure["code"], 400)
    if isinstance(error, HTTPException):
        status = error.status_code
        code = "too_large" if status == 413 else "bad_request"
        failure = {"code": code, "message": str(error.detail)}
        if status == 404:
            failure = {"code": "not_found", "message": "There is nothing at this address."}
    elif isinstance(error, RequestValidationError):
        causes = [f"{each['loc'][-1]}: {each['msg']}." for each in error.errors()]
        status, failure = 400, {"code": "bad_request", "message": " ".join(causes)}
    if request.url.path.startswith("/api/") or request.headers.get("accept") == "application/json":
        return JSONResponse({"error": failure}, status)
    page: Response = request.app.state.site.show("failure", status=status, failure=failure)
    return page
